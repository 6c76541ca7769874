"""Ways of scoring translations, a file each, and the loop that ranks by them."""
