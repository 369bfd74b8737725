import os

from hypothesis import HealthCheck, settings

SHARED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=60, **SHARED)
settings.register_profile("long", max_examples=5_000, **SHARED)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
