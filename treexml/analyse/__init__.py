"""Measuring trees and data: metrics, cross-validation, gains, and change over time."""
