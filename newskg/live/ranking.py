"""What ranks one reader's feed: the default model, or their arm of the running experiment."""

from newsdata.catalogue import Catalogue
from newsdata.errors import NewskgError
from newskg.live.refresher import Current, SnapshotRefresher
from recommend.experiments.design import Experiment
from recommend.feed import Request


class Ranking:
    """It serves one request. The catalogue is asked each time, so a start or stop is never late."""

    def __init__(
        self,
        catalogue: Catalogue,
        refresher: SnapshotRefresher,
        current: Current,
        user: str | None,
    ) -> None:
        self._refresher, self.model = refresher, current.model
        self._experiment, self._arm = None, None
        if user is not None and (stored := catalogue.experiments.running()):
            experiment = Experiment.of(stored)
            self._experiment, self._arm = experiment, experiment.arm_of(user)
            self.model = refresher.arms.model_of(self._arm, current.model)

    def applied_to(self, request: Request) -> Request:
        return self._arm.applied_to(request) if self._arm else request

    def drop_model(self, error: NewskgError) -> None:
        """Say that the model has failed. One arm's failure leaves the other arms as they are."""
        if self._arm and self._arm.has_model:
            self._refresher.arms.drop(self._arm, error)
        elif self.model:
            self._refresher.drop_model(error)
        self.model = None

    @property
    def label(self) -> str | None:
        """For `events.arm`. It marks a feed that had to do without its arm's model."""
        if not (self._experiment and self._arm):
            return None
        return self._experiment.label(self._arm, self._arm.has_model and self.model is None)
