"""Operations on entire databases: merge, export, prune and snapshot comparison."""
