"""Fine-tuning a bundle's stage 5 on a user's recordings, which have labels but no boxes."""
