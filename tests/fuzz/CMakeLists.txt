# Fuzz targets, and tests of what they found.
