"""The public classes and functions that join the layers below. Users import them from `tfacts` itself."""
