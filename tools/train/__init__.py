"""Training the digitizers' networks on figures drawn at random."""
