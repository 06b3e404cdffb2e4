"""The debug video: the frames of a show, overlaid with every box, text line and decision."""
