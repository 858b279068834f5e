"""What encoders are built from."""
