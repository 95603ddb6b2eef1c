site_name: fastact
site_dir: build/site
theme: {name: readthedocs, highlightjs: false}
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
nav:
  - Quick start: index.md
  - Calls: calls.md
  - Functions: functions.md
  - Arrays: arrays.md
  - Choosing an activation: choosing.md
  - Coming from another library: porting.md
  - Your own activation: custom.md
  - Back ends and threads: backends.md
  - GPUs: gpu.md
  - Accuracy: accuracy.md
  - Performance: performance.md
  - Architecture: architecture.md
