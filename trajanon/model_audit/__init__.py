"""What a trained classifier gives away. The names in `__all__` are the public API."""

from trajanon.model_audit.attributes import attribute
from trajanon.model_audit.members import MembershipAudit, membership

__all__ = ["MembershipAudit", "attribute", "membership"]
