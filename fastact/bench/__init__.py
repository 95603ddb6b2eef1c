"""Time fastact beside its peers. `python -m fastact bench` and the asv suite both use this."""
