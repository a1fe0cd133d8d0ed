"""Building, deploying and demonstrating the bot. None of this reaches Lambda."""
