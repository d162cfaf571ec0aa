"""The Diversification explorer: SSE models on a time tree, and whether they can be told apart."""
