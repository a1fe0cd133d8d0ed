"""The Home tab, its forms, and the message shortcut."""
