/** As much of the AI SDK's types as the guard reads. They fit versions 6 and 7, so neither is a dependency. */

export interface Part {
  readonly type: string;
  readonly text?: string;
  readonly toolCallId?: string;
  readonly toolName?: string;
  readonly input?: unknown;
  readonly output?: unknown;
  readonly error?: unknown;
}

export interface Message {
  readonly role: string;
  readonly content: string | readonly Part[];
}

export interface StepResult {
  readonly content: readonly Part[];
  readonly text: string;
  readonly finishReason: string;
  readonly model?: { readonly provider: string; readonly modelId: string };
  readonly response?: { readonly modelId?: string };
  readonly usage: {
    readonly inputTokens: number | undefined;
    readonly outputTokens: number | undefined;
    readonly inputTokenDetails?: {
      readonly cacheReadTokens: number | undefined;
      readonly cacheWriteTokens: number | undefined;
    };
  };
}

export type Model = string | { readonly modelId: string; readonly provider: string };

export interface StepOptions<M extends Model = Model, T extends Message = Message> {
  readonly model: M;
  readonly messages: T[];
  readonly steps: readonly StepResult[];
  readonly stepNumber: number;
}

export interface StepChanges<M extends Model = Model, T extends Message = Message> {
  model?: M;
  messages?: T[];
  toolChoice?: "none";
}
