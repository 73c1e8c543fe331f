"""The relay, readers, buttons, lamps and cameras."""
