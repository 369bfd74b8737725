"""Recurrent layers in model files. Each framework's module maps its layers to `Layer`, and back where we write them."""
