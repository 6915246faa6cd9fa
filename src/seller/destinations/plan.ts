// From the destinations that a caller has and those that it asks for, to what must change. No I/O.
import type { Destination } from '../../protocol/destinations.ts';
import { AdcpError, type ErrorBody, refuseIfAny } from '../../protocol/errors.ts';
import { fieldName, type Path, sameJson } from '../../protocol/json.ts';
import type { Provider } from '../../providers/provider.ts';
import { entryOf, type Generation } from './generation.ts';
import { admit } from './offering.ts';

interface PlannedDestination {
  readonly entry: Destination;
  /** The generation that the id names now. */
  readonly before: Generation | undefined;
  /** Nothing that the proof is bound to has changed, so the ref stays. */
  readonly sameGeneration: boolean;
}

export interface DestinationPlan {
  readonly destinations: readonly PlannedDestination[];
  readonly revoked: readonly Generation[];
  readonly changed: boolean;
}

export function planDestinations(
  current: readonly Generation[],
  { entries, path }: { entries: readonly Destination[]; path: Path },
  { providers, max }: { providers: readonly Provider[]; max: number },
): DestinationPlan {
  if (entries.length > max) {
    throw new AdcpError('INVALID_REQUEST', `This agent keeps at most ${max} destinations.`, { field: fieldName(path) });
  }

  const problems: ErrorBody[] = [];
  const admitted = entries.flatMap((entry, index) => {
    try {
      return admit(entry, [...path, index], providers);
    } catch (error) {
      if (!(error instanceof AdcpError)) throw error;
      problems.push(...error.errors);
      return [];
    }
  });
  refuseIfAny(problems);

  const destinations = admitted.map((entry) => {
    const before = current.find(({ destination_id }) => destination_id === entry.destination_id);
    return { entry, before, sameGeneration: !!before && sameJson(contractOf(entryOf(before)), contractOf(entry)) };
  });
  const revoked = current.filter((generation) => !destinations.some(({ before }) => before === generation));
  return { destinations, revoked, changed: revoked.length > 0 || destinations.some(differs) };
}

/** What a proof is bound to. */
function contractOf({ active: _active, operator_id: _operator, ...contract }: Destination): object {
  return {
    ...contract,
    accepted_verification_profiles: contract.accepted_verification_profiles.toSorted(),
    ...(contract.pattern === 'file_transfer' && { accepted_formats: contract.accepted_formats.toSorted() }),
  };
}

function differs({ entry, before, sameGeneration }: PlannedDestination): boolean {
  if (!before || !sameGeneration) return true;
  const { active, operator_id } = entryOf(before);
  return active !== entry.active || operator_id !== entry.operator_id;
}
