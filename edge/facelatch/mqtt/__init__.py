"""The bridge between the running door and an MQTT broker."""
