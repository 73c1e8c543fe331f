"""Converts the pretrained networks into the forms that the door runs."""
