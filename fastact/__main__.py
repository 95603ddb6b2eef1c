from fastact.cli import main

main()
