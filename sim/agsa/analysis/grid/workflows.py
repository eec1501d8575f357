"""Critical paths and plans, for each scenario that has a workflow."""

from agsa.analysis.database import Database


def add_critical_path_profiles(db: Database) -> None:
    if db.has("critical_paths"):
        db.connection.execute("""
            CREATE TABLE critical_path_profiles AS
            SELECT scenario, scheduler, avg(COLUMNS('^tasks$|_s$')), geomean(over_plan) AS over_plan
            FROM (
                SELECT critical_paths.* EXCLUDE (planned_s), lower_bound_s,
                    nullif(makespan_s, 0) / planned_s AS over_plan
                FROM critical_paths JOIN runs USING (scenario, scheduler, replication) ORDER BY ALL)
            GROUP BY scenario, scheduler ORDER BY ALL""")
