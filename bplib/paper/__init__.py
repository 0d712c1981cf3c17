"""What only this paper needs: its claims, its experiments, and the build."""
