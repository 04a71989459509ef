import type { Overlay } from './cluster-facts';
import type { ClusterRef } from './cluster-ref';
import type { HostCredentials, OpenConnection } from './host-resource';
import type { HostIdentity } from './inspection';
import type { Packed, ResourceInputs } from './resource';

/** The inputs of the dynamic resources around WMCO. They are stored in Pulumi state. */
interface WmcoResource extends ResourceInputs, ClusterRef {
  /** WMCO's namespace. */
  readonly namespace: string;
}

export interface ClaimInputs extends WmcoResource {
  readonly ownerName: string;
  /** The shared objects that this owner declares, each as `Kind/name`. */
  readonly objects: readonly string[];
  readonly removeOverlay?: boolean;
  /** Whether the cluster has its overlay already. It tells `review` that a new patch of it restarts nothing. */
  readonly overlayRuns?: boolean;
}

export interface RolloutInputs extends ResourceInputs, ClusterRef {
  readonly overlay: Overlay;
  readonly seconds?: number;
}

export interface OperatorWaitInputs extends WmcoResource {
  readonly subscription: string;
  /** Where the operator comes from. A change is waited for. */
  readonly source: string;
  readonly seconds?: number;
}

/** A deliberate change of WMCO's key. */
export interface KeyRotation {
  /** The fingerprint of the key that the cluster has now, as the refused preview prints it. */
  readonly from: string;
  /**
   * What else the rotation affects, named as the refused preview names it: listed hosts that this stack does not
   * manage, which you have given the new key yourself, MachineSets, whose Machines are all replaced, and vSphere
   * templates that you know to trust the new key.
   * @default []
   * @onChange lets the rotation replace the Machines of the sets that it names
   */
  readonly confirm?: readonly string[];
}

export interface RingHost {
  readonly entry: string;
  readonly connection: OpenConnection;
  readonly credentials?: HostCredentials;
  readonly abandon?: boolean;
}

export interface KeyRingInputs extends WmcoResource {
  readonly fingerprint: string;
  readonly rotation?: KeyRotation;
  readonly credentials: { readonly privateKey: string; readonly hosts: Readonly<Record<string, RingHost>> };
  readonly connectSeconds?: number;
}

export interface NodeWaitInputs extends ResourceInputs, ClusterRef {
  /** Given only when WMCO is not in its usual one. */
  readonly namespace?: string;
  readonly ownerName: string;
  readonly entry: string;
  /** Given only when the host is listed under another key. */
  readonly address?: string;
  /** The field manager of the entry's patch. */
  readonly manager?: string;
  readonly host: Packed<Pick<HostIdentity, 'machineId' | 'hostKeys' | 'addresses'>>;
  readonly retain?: boolean;
  readonly seconds?: number;
}

export interface NodeWaitOutputs {
  /** The Node's name, once it is configured. */
  readonly node?: string;
}

export interface GuardInputs extends WmcoResource {
  /** The entries that a chart declares, each with the field manager of its patch. */
  readonly entries: readonly { readonly key: string; readonly ownerName: string; readonly manager?: string }[];
}
