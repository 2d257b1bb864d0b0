"""What is wrong with a model. The rules find it; this package puts it into words."""
