"""Tables: finding them, drawing their grid, and filling its cells."""
