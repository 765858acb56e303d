export interface Addresses {
  /** Without one, the PG* variables apply. */
  databaseUrl?: string;
  /** Without one, Temporal's own variables and configuration file apply. */
  temporalAddress?: string;
  uiUrl?: string;
}

/** Each service is taken from the environment if it names one, and else from the local stack, if that is running. */
export function addressesFrom(env: NodeJS.ProcessEnv, localStack: Addresses = {}): Addresses {
  const namesAny = (...names: string[]): boolean => names.some((name) => env[name]);
  const namesPostgres = namesAny("PGHOST", "PGPORT", "PGDATABASE", "PGUSER");
  const namesTemporal = namesAny("TEMPORAL_ADDRESS", "TEMPORAL_PROFILE", "TEMPORAL_CONFIG_FILE");
  return {
    databaseUrl: env.DATABASE_URL || (namesPostgres ? undefined : localStack.databaseUrl),
    temporalAddress: namesTemporal ? undefined : localStack.temporalAddress,
    uiUrl: env.TEMPORAL_UI_URL || (namesTemporal ? undefined : localStack.uiUrl),
  };
}
