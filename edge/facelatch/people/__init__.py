"""The rules for changing who may enter, how and when."""
