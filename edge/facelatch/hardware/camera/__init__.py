"""Sources of frames: the Pi camera, USB, RTSP and files."""
