"""The default learner."""

from eda.search.protocol import Context, Structure


class SubsetWalsh:
    """Growth from partial signals."""

    def learn(self, context: Context) -> Structure:
        """Do one generation's learning."""
        return Structure()
