"""Readers for build, deployment and ownership files."""
