"""Finds, from a trial, how a camera is mounted and how its set-up compares with what a model learnt."""
