"""One adapter per wire format, behind `open_model`."""
