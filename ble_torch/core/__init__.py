"""The types that everything else passes around, and how they are stored."""
