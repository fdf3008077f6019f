"""The confidential report on a release."""
