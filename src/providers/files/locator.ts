import { LocatorError } from '../provider.ts';

// Object keys hold 1,024 bytes, and a report's own path needs the rest.
const MAX_PREFIX = 400;

// Leaves out what a grant would read as a wildcard or a variable, and what a file system would read as a separator.
const PLAIN_SEGMENT = /^[\w!&'()+,.:;=@~-]{1,255}$/;

interface FileLocator {
  /** What stands between `://` and the path, as written. */
  readonly authority: string;
  /** Empty, or segments that each end in `/`. */
  readonly prefix: string;
}

/** Splits `<scheme>://<authority>/<prefix>/`. `form` shows the right spelling, starting with the scheme. */
export function splitLocator(locator: string, form: string): FileLocator {
  const scheme = form.slice(0, form.indexOf('://') + 3);
  if (!locator.toLowerCase().startsWith(scheme)) throw new LocatorError(`Must have the form ${form}`);
  if (/[^ -~]/.test(locator)) throw new LocatorError('Must be printable ASCII');

  const [authority = '', ...rest] = locator.slice(scheme.length).split('/');
  const segments = rest.filter((segment) => segment !== '');
  if (segments.some((segment) => segment === '.' || segment === '..')) {
    throw new LocatorError('The path must not have a . or .. segment');
  }
  if (!segments.every((segment) => PLAIN_SEGMENT.test(segment))) {
    throw new LocatorError("A path segment holds at most 255 letters, digits and _ ! & ' ( ) + , . : ; = @ ~ -");
  }
  const prefix = segments.map((segment) => `${segment}/`).join('');
  if (prefix.length > MAX_PREFIX) throw new LocatorError(`The path must have at most ${MAX_PREFIX} characters`);
  return { authority, prefix };
}

export interface BucketLocator {
  readonly bucket: string;
  readonly prefix: string;
  /** The normalized locator. */
  readonly url: string;
}

/** Parses `<scheme>://<bucket>/<prefix>/`. */
export function parseBucketLocator(locator: string, scheme: string, bucketName: RegExp): BucketLocator {
  const form = `${scheme}://<bucket>/<prefix>/`;
  const { authority, prefix } = splitLocator(locator, form);
  const bucket = authority.toLowerCase();
  if (!bucketName.test(bucket)) throw new LocatorError(`Must have the form ${form}, with a valid bucket name`);
  return { bucket, prefix, url: `${scheme}://${bucket}/${prefix}` };
}
