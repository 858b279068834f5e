"""An encoder, a format and a signal for Bagwise."""
