-- Imports whose file and rows `import purge` has erased from this database.
create table purged_imports (
    import_id integer primary key references imports
);
