"""The workspaces other than Review, and the parts of the window around them."""
