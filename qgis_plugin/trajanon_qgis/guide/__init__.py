"""The window "Publish an atlas", which leads from a layer to a release."""
