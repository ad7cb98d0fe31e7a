"""The messages of si-proto/, as generate.sh writes them."""
