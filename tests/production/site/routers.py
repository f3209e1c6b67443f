class ReplicaRouter:
    """Sends every read to the replica, as the example in Django's manual does."""

    def db_for_read(self, model, **hints):
        return "replica"

    def db_for_write(self, model, **hints):
        return "default"

    def allow_relation(self, first, second, **hints):
        return True
