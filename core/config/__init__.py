"""Settings, presets, preferences, plug-ins, the log, and which pretrained models to use."""
