"""Programs for developing tfacts."""
