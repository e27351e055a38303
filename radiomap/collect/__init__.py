"""Live scanners, and surveys made with them."""
