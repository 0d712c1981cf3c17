"""Builds X-POPE and POPE splits from COCO and Visual Genome annotations."""
