"""TF1 programs with V1 control flow, and a way to run what `--pipeline serving` makes of them."""
