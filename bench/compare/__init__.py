"""Sunray beside its peers. Each group of comparisons starts what it needs, and its contenders take turns."""
