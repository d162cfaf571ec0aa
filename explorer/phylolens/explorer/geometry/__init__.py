"""The Geometry explorer: group-based models, their regions and their global maxima."""
