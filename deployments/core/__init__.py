"""What every deployment shares: geometry, the page image, markup, the readers' protocol, metrics and the watchdog."""
