"""What is known of languages and their scripts. It lies below every other layer."""
