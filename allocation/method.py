"""The version of the deciding code, which each allocation records.

Raise it with any change that could give another arm or probability from the same record, so that
a verifier can tell "computed by an older method" from "tampered with".
"""

METHOD = 1
